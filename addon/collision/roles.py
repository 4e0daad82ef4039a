"""What an object is to a character, beyond its shape. Files hold these names."""

SOLID, NO_CLIMB, LADDER = "solid", "no_climb", "ladder"
KILL, CHECKPOINT, WATER, LAUNCH = "kill", "checkpoint", "water", "launch"

ROLES = {
    SOLID: "An ordinary surface",
    NO_CLIMB: "Solid, but it gives no grab, climb, vault, wall jump or wall run",
    LADDER: "Solid. Moving into it takes hold",
    KILL: "Touching it is a respawn",
    CHECKPOINT: "Once it is entered, a respawn comes back to it",
    WATER: "Deeper than the chest, the character swims",
    LAUNCH: "Touching it throws the character to its target",
}
VOLUMES = frozenset((KILL, CHECKPOINT, WATER, LAUNCH))
"""Those that are not solid."""
TRIGGERS = VOLUMES | {LADDER}
"""Those that act on a character who comes near."""
