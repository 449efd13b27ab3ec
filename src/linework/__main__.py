"""`python -m linework`, which `accelerate launch -m` needs."""

from linework.frontends.cli import main

main()
