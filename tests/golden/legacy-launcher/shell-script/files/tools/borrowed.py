from somelib.cli import main

main()
