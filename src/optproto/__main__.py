from optproto._tools.cli import main

raise SystemExit(main())
