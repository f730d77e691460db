"""What several readers share: files, text, rows, columns, labels, images and folders."""
