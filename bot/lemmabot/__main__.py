from lemmabot.cli import main

main()
