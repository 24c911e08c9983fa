image:
  tag: 3.4.0
