"""What any program needs: errors, files, folders, processes, streams and the compile cache."""
