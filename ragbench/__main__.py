from ragbench.cli.main import main

main()
