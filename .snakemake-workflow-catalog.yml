usage:
  software-stack-deployment:
    conda: false
    apptainer: false
    apptainer+conda: false
  report: true
