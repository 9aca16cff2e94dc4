from offramp.cli.app import main

main()
