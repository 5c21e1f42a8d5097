"""Measure some real dSprites images, for the test of our renderer.

Usage: sprite_reference.py DSPRITES.npz > datasets/tests/datasets/factored/real_sprites.csv
"""

import sys

import numpy as np

IMAGES = 120


def main() -> None:
    archive = np.load(sys.argv[1])
    images, latents = archive["imgs"], archive["latents_values"]
    print("shape,scale,orientation,x,y,area,mean_x,mean_y,xx,xy,yy,xxx,yyy")
    for row in np.linspace(0, len(images) - 1, IMAGES).astype(int):
        shape, scale, angle, x, y = latents[row][-5:]
        levels = np.rint([shape - 1, (scale - 0.5) * 10, angle / (2 * np.pi) * 39, x * 31, y * 31])
        down, across = np.nonzero(images[row])
        dx, dy = across - across.mean(), down - down.mean()
        moments = [across, down, dx * dx, dx * dy, dy * dy, dx**3, dy**3]
        figures = [f"{values.mean():.2f}" for values in moments]
        print(*levels.astype(int), len(down), *figures, sep=",")


if __name__ == "__main__":
    main()
