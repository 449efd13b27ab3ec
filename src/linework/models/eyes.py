"""The network that finds the eyes of drawn characters."""

from torch import Tensor, nn

from linework.models.blocks import Conv, Residual, Rise, halving


class EyeFinder(nn.Module):
    """(B, 3, H, W) in 0..255, with sides multiples of 16, to (B, 2, H/2, W/2) logits of lash lines and irises."""

    def __init__(self) -> None:
        super().__init__()
        self.stem, self.down4 = Conv(3, 16, 4, stride=2), halving(16, 24)
        self.down8 = nn.Sequential(halving(24, 32), Residual(32))
        self.down16 = nn.Sequential(halving(32, 48), Residual(48))
        self.rise8, self.up8 = Rise(48, 32), Conv(32, 32)
        self.rise4, self.up4 = Rise(32, 24), Conv(24, 24)
        self.rise2, self.head = Rise(24, 16), Conv(16, 2, gain=0.1)
        self.head.bias.data.fill_(-4)

    def forward(self, picture: Tensor) -> Tensor:
        x2 = self.stem(picture / 64 - 2).relu_()
        x4 = self.down4(x2)
        x8 = self.down8(x4)
        y8 = self.up8(self.rise8(self.down16(x8), x8)).relu_()
        return self.head(self.rise2(self.up4(self.rise4(y8, x4)).relu_(), x2).relu_())
