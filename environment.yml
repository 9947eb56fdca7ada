# From the top of a checkout: conda env create -f environment.yml && conda activate whodecides
name: whodecides
channels:
  - conda-forge
dependencies:
  - python=3.12
  - pip
  - h5netcdf>=1.8
  - h5py>=3.12
  - jinja2>=3.1.6
  - matplotlib-base>=3.10
  - numba>=0.62,<0.69
  - numpy>=2.0
  - openpyxl>=3.1
  - pandas>=3.0
  - pillow>=11
  - platformdirs>=4
  - prettytable>=3.8
  - pydantic>=2.11
  - pyyaml>=6
  - rich>=14
  - scipy>=1.15
  - typer>=0.20
  - pip:
      - -e .  # brings the rest: Snakemake, PyIBL, and PyMC with nutpie and ArviZ
