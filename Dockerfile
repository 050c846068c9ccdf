FROM python:3.11-slim
COPY . /source
RUN pip install --no-cache-dir --constraint /source/constraints.txt /source \
    && rm -r /source \
    && useradd --create-home tiebreak \
    && install --directory --owner tiebreak /home/tiebreak/.cache /home/tiebreak/backups
USER tiebreak
WORKDIR /home/tiebreak
EXPOSE 8000
ENTRYPOINT ["tiebreak"]
CMD ["run", "web", "--host", "0.0.0.0"]
