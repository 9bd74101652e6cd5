"""Looking for trapping regions in floats. What is found here is only a candidate until it has been proved."""
