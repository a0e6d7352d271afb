from lecture_models.cli import main

main()
