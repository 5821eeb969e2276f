from optproto._cli import main

raise SystemExit(main())
