"""hiercluster's compiled kernels.

They are a package of their own, so that a source checkout of `hiercluster` on the path does not
hide them. Vectorised modules have a copy per instruction set; one folder of copies joins the
package's path here, and every import and cimport then finds that copy.
"""

import os

from _hiercluster.cpu import instruction_sets

_folder = os.path.dirname(__file__)
available_isas = [isa for isa in instruction_sets() if os.path.isdir(os.path.join(_folder, isa))]
isa = os.environ.get("HIERCLUSTER_ISA") or available_isas[-1]
if isa not in available_isas:
    raise ImportError(
        f"HIERCLUSTER_ISA is {isa!r}, but this processor and build offer only "
        f"{', '.join(available_isas)}."
    )
__path__.append(os.path.join(_folder, isa))
