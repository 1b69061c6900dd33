from blackjack_env.training.cli.main import main

if __name__ == "__main__":
    main(prog_name="blackjack")
