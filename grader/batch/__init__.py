"""`grader batch`: the files and processes of marking a class. The rules are in `classroom`."""
