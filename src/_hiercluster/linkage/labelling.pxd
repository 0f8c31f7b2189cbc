from _hiercluster.linkage.space cimport Space


cpdef label_space(Space space)
