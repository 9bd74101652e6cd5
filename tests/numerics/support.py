import certify
from certify.kernel.claims.system import System
from certify.numerics.motion import Motion
from certify.numerics.sets import FloatSet


def motion_of(*arguments, **keywords):
    return Motion(System(certify.Problem(*arguments, **keywords).statement), lambda: None)


def region_of(*arguments, **keywords):
    motion = motion_of(*arguments, **keywords)
    return FloatSet.of_shape(motion, motion.system.region.shape)
