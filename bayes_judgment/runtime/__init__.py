"""What every computation needs of the machine: compiling, threads and progress bars."""
