"""The Muon optimiser (Jordan et al., 2024), in the precision of the weights."""

import torch


class Muon(torch.optim.Muon):
    """Torch's own orthogonalises in bfloat16, which takes half of a whole step on processors that must emulate it."""

    @torch.no_grad()
    def step(self, closure: None = None) -> None:  # type: ignore[override]
        for group in self.param_groups:
            momentum, (a, b, c) = group["momentum"], group["ns_coefficients"]
            for weight in (each for each in group["params"] if each.grad is not None):
                average = self.state[weight].setdefault("momentum_buffer", torch.zeros_like(weight))
                update = weight.grad.lerp(average.lerp_(weight.grad, 1 - momentum), momentum)
                is_tall = weight.shape[0] > weight.shape[1]
                x = (update.T if is_tall else update) / update.norm().clamp(min=group["eps"])
                for _ in range(group["ns_steps"]):  # Newton-Schulz steps, which bring every singular value near 1
                    gram = x @ x.T
                    x = torch.addmm(x, torch.addmm(gram, gram, gram, beta=b, alpha=c), x, beta=a)
                rate = group["lr"] * 0.2 * max(weight.shape) ** 0.5  # steps as large as Adam's
                weight.mul_(1 - group["lr"] * group["weight_decay"]).sub_(x.T if is_tall else x, alpha=rate)
