from _hiercluster.linkage.space cimport Space


cpdef Space merge_all(Space space)
