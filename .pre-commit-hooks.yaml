- id: towpath-guard
  name: towpath guard (what would be pushed)
  description: Refuse a push whose history holds a secret or something sealed.
  entry: towpath guard run --only secrets,sealed --pre-push
  language: python
  stages: [pre-push]
  pass_filenames: false
  always_run: true
  minimum_pre_commit_version: "3.2.0"
- id: towpath-guard-staged
  name: towpath guard (what is staged)
  description: Refuse a commit that adds a secret or something sealed.
  entry: towpath guard run --only secrets,sealed --staged
  language: python
  stages: [pre-commit]
  pass_filenames: false
  always_run: true
  minimum_pre_commit_version: "3.2.0"
