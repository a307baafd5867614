"""What the command line works with: study files, examples, and folders of results."""
