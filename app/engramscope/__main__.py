from engramscope.cli.main import main

main()
