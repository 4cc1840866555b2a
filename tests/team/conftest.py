from main_job.conftest import install  # noqa: F401
