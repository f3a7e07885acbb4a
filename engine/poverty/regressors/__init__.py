"""The simulated cases of Bienvenido-Huertas and others (2021), and the regressors compared on them."""
