"""What is known of a paper at the end of a year: the four families of the GCN paper, and the yearly counts."""
