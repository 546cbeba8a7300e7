"""Compare the candidates on shared folds, choose the champion, refit and calibrate."""
