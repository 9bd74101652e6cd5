"""Ways to use the structure of a goal. Each proposes one step, and the solver tries them in order of cost."""
