from railcast.cli.main import main

main()
