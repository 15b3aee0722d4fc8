version: v2
modules:
  - path: proto
lint:
  use:
    - STANDARD
  ignore_only:
    # Existing clients generate code from the classic names, so those stay as Zinx spells them.
    FIELD_LOWER_SNAKE_CASE:
      - proto/pb
    ONEOF_LOWER_SNAKE_CASE:
      - proto/pb
    PACKAGE_VERSION_SUFFIX:
      - proto/pb
