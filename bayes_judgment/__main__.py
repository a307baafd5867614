"""`python -m bayes_judgment` is the `bayes-judgment` command."""

from bayes_judgment.cli import main

if __name__ == "__main__":
    main()
