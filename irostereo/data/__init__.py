"""Authors, truth, tasks and answers, and the files that hold them."""
