"""Reading the files of Magenta's RL Tuner and Melody RNN. Nothing here writes into them."""
