site_name: leiju 类聚
site_description: Fast, exact clustering in Python
# Pages are plain files, so that the site also opens from a disk. Only its search needs `mkdocs serve`.
use_directory_urls: false
exclude_docs: |
  *.py
  __pycache__/
hooks: [docs/hooks.py]

theme:
  name: readthedocs
  highlightjs: false  # It would come from the network. Pygments colours the code instead.
  navigation_depth: 3
extra_css: [style.css]

validation:
  nav:
    omitted_files: warn
  links:
    anchors: warn
    unrecognized_links: warn

markdown_extensions:
  - pymdownx.highlight:
      noclasses: true
  - pymdownx.superfences
  - toc:
      toc_depth: 3

plugins:
  - search
  - mkdocstrings:
      handlers:
        python:
          paths: [src]
          options:
            docstring_style: numpy
            docstring_section_style: list
            docstring_options:
              # Docstrings describe parameters in groups, and give their types in the signature alone.
              warn_unknown_params: false
              warn_missing_types: false
            filters: ["!^_"]
            heading_level: 3
            inherited_members: true
            line_length: 100
            merge_init_into_class: true
            separate_signature: true
            show_bases: false
            show_root_full_path: false
            show_root_heading: true
            show_source: false

nav:
  - Start:
      - Overview: index.md
      - methods.md
      - ideas.md
      - scikit-learn.md
      - speed.md
      - limits.md
  - Commands:
      - command.md
      - reading.md
      - preparation.md
      - report.md
      - model.md
      - text.md
      - places.md
      - sizes.md
      - outliers.md
      - image.md
  - Centres:
      - kmeans.md
      - dirty-data.md
      - sparse.md
      - minibatch.md
      - bisecting.md
      - fuzzy.md
      - kmedoids.md
      - kmodes.md
  - Trees:
      - hierarchy.md
      - divisive.md
  - Density:
      - dbscan.md
      - eps.md
      - hdbscan.md
      - meanshift.md
  - Probability models:
      - mixture.md
      - hmm.md
      - lda.md
  - Choosing and scoring:
      - auto.md
      - choose-k.md
      - silhouette.md
      - dbcv.md
      - classifiers.md
      - distances.md
      - curves.md
  - Large data:
      - large-data.md
      - dask.md
      - gpu.md
  - API:
      - api/estimators.md
      - api/functions.md
      - api/jobs.md
      - api/metrics.md
      - api/plot.md
  - Inside:
      - architecture.md
