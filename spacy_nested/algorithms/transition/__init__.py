"""The shift-reduce Stack-LSTM parser (Wang, Lu, Wang and Jin, EMNLP 2018)."""
