version: v2
modules:
  - path: proto
lint:
  use:
    - STANDARD
  except:
    # `pb` is fixed by Zinx's clients, and `(ninegrid.id)` reads better without a version.
    - PACKAGE_VERSION_SUFFIX
  ignore_only:
    # Existing clients generate code from the classic names, so those stay as Zinx spells them.
    FIELD_LOWER_SNAKE_CASE:
      - proto/pb
    ONEOF_LOWER_SNAKE_CASE:
      - proto/pb
