const int factor = 21;
