---
library_name: irostereo
pipeline_tag: text-classification
tags: [author-profiling]
language: [{{ manifest.languages | map("quoted") | join(", ") }}]
{% if encoders %}
base_model: [{{ encoders | map("quoted") | join(", ") }}]
{% endif %}
model-index:
- name: {{ manifest.recipe | quoted }}
  results:
{% for lang, part in manifest.languages.items() %}
  - task: {type: text-classification}
    dataset: {name: {{ manifest.dataset | quoted }}, type: {{ dataset_id | quoted }}, config: {{ lang | quoted }}, split: {{ part.scores.validation }}}
    metrics:
    - {type: {{ part.task.measure }}, value: {{ "%.4f" % part.scores.ensemble.overall }}}
{% endfor %}
---

