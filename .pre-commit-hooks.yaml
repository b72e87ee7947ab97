- id: irc-fmt
  name: irc fmt
  description: Format the TVMScript kernels in .tir files, Python files and notebooks
  entry: irc fmt -w -q
  language: python
  files: \.(tir|py|ipynb)$
  require_serial: true

- id: irc-check
  name: irc check
  description: Find accesses out of bounds and index overflow in .tir files, Python files and notebooks
  entry: irc check -q
  language: python
  files: \.(tir|py|ipynb)$
  require_serial: true
