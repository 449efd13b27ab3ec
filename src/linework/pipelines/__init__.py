"""The ways of drawing: one for each kind of model that a style can hold."""
