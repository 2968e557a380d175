"""The panels that one module can hold. Larger features have a folder of their own."""
