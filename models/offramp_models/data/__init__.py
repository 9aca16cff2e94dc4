"""The one reader of files of posts and labels; sampling and augmentation."""
