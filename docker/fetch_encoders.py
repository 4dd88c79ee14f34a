"""Downloads the encoders of the given manifests. Runs before the rest of the code is copied."""

import json
import sys
from pathlib import Path

from irostereo.hub import fetch_encoder, hub_encoders

for manifest in sys.argv[1:]:
    for reference in hub_encoders(json.loads(Path(manifest).read_text("utf-8"))):
        print(fetch_encoder(reference))
