"""A two-level taxonomy of documents, from sparse TF-IDF rows. The documents are generated.

Usage: python document_taxonomy.py [FOLDER]. Pictures are saved in the folder, or else shown.
"""

import sys
from pathlib import Path

import matplotlib.pyplot as plt
import numpy as np
from sklearn.feature_extraction.text import TfidfVectorizer

import hiercluster as hc

# A field's words, and those of each of its topics.
FIELDS = {
    "match coach season win": ["goal penalty striker pitch", "serve racket volley court"],
    "study data theory lab": ["galaxy orbit comet telescope", "cell gene protein enzyme"],
    "recipe taste kitchen serve": ["flour oven yeast dough", "curry chilli cumin ginger"],
}
FILLER = "new year people good time week first long"

rng = np.random.default_rng(0)
documents = [
    " ".join(rng.choice(f"{field} {topic} {topic} {FILLER}".split(), 25))
    for field, topics in FIELDS.items()
    for topic in topics
    for _ in range(rng.integers(100, 300))
]
vectorizer = TfidfVectorizer()
rows = vectorizer.fit_transform(documents)
words = vectorizer.get_feature_names_out()

model = hc.AgglomerativeClustering(6, linkage="average", metric="cosine").fit(rows)
names = [", ".join(words[np.argsort(-centre)[:3]]) for centre in model.cluster_centers_]

# A coarser cut of the same tree gives the level above.
field_of_topic = model.tree_.cut(n_clusters=3)[model.medoid_indices_]
for field in range(3):
    print(f"Field {field}")
    for topic in np.flatnonzero(field_of_topic == field):
        print(f"    {names[topic]} ({np.sum(model.labels_ == topic)} documents)")

new = "a new telescope found the comet"
print(f"{new!r} is filed under: {names[model.predict(vectorizer.transform([new]))[0]]}")

# A tree over the topics' centres is small enough to read, and to export.
taxonomy = hc.Tree(hc.linkage(model.cluster_centers_, "average", "cosine"), labels=names)
print(taxonomy.to_newick())
ax = hc.plot.dendrogram(taxonomy, n_clusters=3, orientation="left")
if len(sys.argv) > 1:
    ax.figure.savefig(Path(sys.argv[1]) / "document-taxonomy.png", dpi=75)
else:
    plt.show()
