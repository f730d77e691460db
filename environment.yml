name: files-to-batches
channels:
  - conda-forge
  - nodefaults
dependencies:
  - python>=3.11
  - pytorch>=2.11
  - torchvision>=0.26
  - numpy>=2.0
  - pillow>=11.0
  - pandas>=2.2.3
  - matplotlib-base>=3.9.2
  - pooch>=1.8.2
  - tqdm>=4.66
  - filelock>=3.16
  - platformdirs>=4.3
  - psutil>=6.1
  - jupyterlab>=4.3
  - ipykernel>=6.29
  - pytest>=8.3
  - hypothesis>=6.150
  - nbval>=0.11
  - nbclient>=0.10
  - nbformat>=5.10
  - pyyaml>=6.0
  - pip
  - pip:
      - --editable .
