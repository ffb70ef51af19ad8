import sys

from citetide_services.cli.main import main

sys.exit(main())
