"""Tell an owner who is not watching what needs them."""

from towpath.notices.channels import check
from towpath.notices.courier import alongside, failures, post

__all__ = ["alongside", "check", "failures", "post"]
