- id: irc-fmt
  name: irc fmt
  description: Format the TVMScript kernels in .tir and .py files
  entry: irc fmt -w
  language: python
  files: \.(tir|py)$
  require_serial: true

- id: irc-check
  name: irc check
  description: Find accesses out of bounds and index overflow in .tir and .py files
  entry: irc check
  language: python
  files: \.(tir|py)$
  require_serial: true
